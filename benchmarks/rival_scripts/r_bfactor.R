# Rscript r_bfactor.R testlets|bifactor ITEMTYPE DATA.csv prints the CPU-seconds of the estimates
# alone, and with their standard errors. Items are named after their passages, as in P1_1.
suppressPackageStartupMessages(library(mirt))

arguments <- commandArgs(TRUE)
y <- read.csv(arguments[3])
labels <- sub("_.*", "", names(y))
passage <- match(labels, unique(labels))
model <- sprintf("G = 1-%d", ncol(y))
if (arguments[1] == "testlets") {
  equal <- paste(sprintf("(%d, a1, a%d)", seq_along(y), passage + 1), collapse = ", ")
  free <- paste(sprintf("S%1$d*S%1$d", unique(passage)), collapse = ", ")
  model <- sprintf("%s\nCONSTRAIN = %s\nCOV = %s", model, equal, free)
}
spent <- system.time(
  fit <- bfactor(y, passage, model, itemtype = arguments[2], SE = TRUE, verbose = FALSE)
)
total <- spent[["user.self"]] + spent[["sys.self"]]
clock <- extract.mirt(fit, "time")
cat(total * (1 - clock[["SE"]] / clock[[1]]), total, "\n")
