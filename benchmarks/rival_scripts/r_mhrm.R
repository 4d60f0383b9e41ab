# Rscript r_mhrm.R ITEMTYPE DATA.csv fits five scales of five items by mirt's MHRM, as it comes.
# It prints the CPU-seconds, and the share of the time that went on the log likelihood afterwards.
suppressPackageStartupMessages(library(mirt))

arguments <- commandArgs(TRUE)
y <- read.csv(arguments[2])
model <- "A = 1-5 \n C = 6-10 \n E = 11-15 \n N = 16-20 \n O = 21-25 \n COV = A*C*E*N*O"
set.seed(1)
spent <- system.time(fit <- mirt(y, model, arguments[1], method = "MHRM", verbose = FALSE))
parts <- extract.mirt(fit, "time")
cat(spent[["user.self"]] + spent[["sys.self"]], parts[["Post"]] / parts[[1]], "\n")
