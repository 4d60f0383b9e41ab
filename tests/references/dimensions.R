# mirt's and TAM's multidimensional fits of the bfi items, as answered. Run it from this folder:
# Rscript dimensions.R. It needs conda-forge's r-mirt and r-tam.
suppressPackageStartupMessages(library(mirt))
bfi <- read.csv("../../irt_core/data/example_files/bfi.csv")

items_of <- function(scales) paste0(rep(scales, each = 5), 1:5)

model_of <- function(scales) {
  own <- sprintf("%s = %d-%d", scales, 5 * seq_along(scales) - 4, 5 * seq_along(scales))
  paste(c(own, paste("COV =", paste(scales, collapse = "*"))), collapse = "\n")
}

rows <- function(item, parameter, x) {
  data.frame(item, parameter, estimate = x[1, ], se = if (nrow(x) > 1) x[2, ] else NA_real_)
}

item_rows <- function(found, scales) {
  do.call(rbind, lapply(seq_along(items_of(scales)), function(k) {
    x <- found[[k]][, c(paste0("a", ceiling(k / 5)), paste0("d", 1:5)), drop = FALSE]
    rows(items_of(scales)[k], c("a", paste0("d", 1:5)), x)
  }))
}

correlation_rows <- function(found, scales) {
  pairs <- combn(length(scales), 2)
  x <- found$GroupPars[, sprintf("COV_%d%d", pairs[2, ], pairs[1, ]), drop = FALSE]
  rows("", sprintf("correlation[%s,%s]", scales[pairs[1, ]], scales[pairs[2, ]]), x)
}

five_scales <- function(scales = c("A", "C", "E", "N", "O")) {
  m <- mirt(bfi[items_of(scales)], model_of(scales), "graded", method = "MHRM", draws = 10,
            verbose = FALSE)
  stopifnot(extract.mirt(m, "converged"))
  found <- coef(m)
  rbind(item_rows(found, scales), correlation_rows(found, scales))
}

# Women are the reference. Each group has a covariance of its own here.
by_gender <- function(scales = c("A", "N"), persons = bfi[1:800, ]) {
  m <- multipleGroup(persons[items_of(scales)], model_of(scales), factor(persons$gender, 2:1),
                     itemtype = "graded", SE = TRUE, quadpts = 21, TOL = 5e-4, verbose = FALSE,
                     invariance = c("slopes", "intercepts", "free_means", "free_var"))
  stopifnot(extract.mirt(m, "converged"))
  found <- coef(m, printSE = TRUE)
  men <- found[["1"]]$GroupPars
  sd <- sqrt(men[1, c("COV_11", "COV_22")])
  rbind(item_rows(found[["2"]], scales), correlation_rows(found[["2"]], scales),
        rows("", sprintf("mean[%s: 1]", scales), men[, c("MEAN_1", "MEAN_2")]),
        rows("", sprintf("sd[%s: 1]", scales), rbind(sd, men[2, c("COV_11", "COV_22")] / (2 * sd))))
}

# By TAM, whose latent regression is far quicker. Predictors are centred, as here.
on_covariates <- function(scales = c("A", "N"), persons = bfi[1:800, ]) {
  centred <- scale(persons[c("age", "gender")], scale = FALSE)
  Q <- diag(2)[rep(1:2, each = 5), ]
  control <- list(nodes = seq(-5, 5, length.out = 21), progress = FALSE)
  m <- TAM::tam.mml.2pl(persons[items_of(scales)] - 1, Y = centred, Q = Q, irtmodel = "GPCM",
                        control = control)
  stopifnot(m$iter < 1000, abs(diag(m$variance) - 1) < 1e-3, m$beta[1, ] == 0)
  # Its intercepts are running sums, where ours are one for each step.
  items <- rbind(rowSums(m$B[, 2, ]), apply(m$AXsi, 1, diff))
  labels <- sprintf("coefficient[%s: %s]", rep(scales, each = 2), colnames(centred))
  rbind(rows(rep(items_of(scales), each = 6), c("a", paste0("d", 1:5)), t(c(items))),
        rows("", c("correlation[A,N]", labels), t(c(m$variance[1, 2], m$beta[-1, ]))))
}

fits <- list(covariates = on_covariates, five = five_scales, groups = by_gender)
for (name in if (length(commandArgs(TRUE))) commandArgs(TRUE) else names(fits)) {
  set.seed(1)
  found <- fits[[name]]()
  found[c("estimate", "se")] <- signif(found[c("estimate", "se")], 4)
  write.csv(found, sprintf("dimensions-%s.csv", name), row.names = FALSE, na = "")
}
cat("mirt", format(packageVersion("mirt")), "and TAM", format(packageVersion("TAM")), "\n")
