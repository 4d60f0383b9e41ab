# Rscript r_mirt_weights.R weights-pisa.csv prints the CPU-seconds of a weighted GPCM fit.
suppressPackageStartupMessages(library(mirt))

pisa <- read.csv(commandArgs(TRUE)[1])
run <- function(y) {
  weights <- pisa$W_FSTUWT / mean(pisa$W_FSTUWT)
  fit <- mirt(y, 1, "gpcm", survey.weights = weights, SE = TRUE, verbose = FALSE)
  fscores(fit, full.scores.SE = TRUE)
}
invisible(run(pisa[3:6])) # loads what it needs
spent <- system.time(run(pisa[-(1:2)]))
cat(spent[["user.self"]] + spent[["sys.self"]], "\n")
