# Rscript polychoric.R, in this folder. Needs conda-forge's r-psych (2.6.1).
# Each pair has its own thresholds (global = FALSE), and the matrix is not smoothed. bfi is
# its persons with every answer, and icar has gaps.
examples <- "../../irt_core/data/example_files/"
pairs <- function(name, y, ...) {
  rho <- psych::polychoric(y, global = FALSE, smooth = FALSE, ...)$rho
  at <- which(upper.tri(rho), arr.ind = TRUE)
  data.frame(data = name, item = names(y)[at[, 1]], other = names(y)[at[, 2]], rho = round(rho[at], 4))
}
options(mc.cores = 1)
write.csv(
  rbind(
    pairs("bfi", na.omit(read.csv(paste0(examples, "bfi.csv"))[-(1:3)]), correct = 0),
    pairs("icar", read.csv(paste0(examples, "icar.csv"))[-1], correct = 0)
  ),
  "polychoric.csv", row.names = FALSE, quote = FALSE
)
