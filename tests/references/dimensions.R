# mirt's multidimensional fits of the bfi items, as answered. Run it from this folder:
# Rscript dimensions.R. It needs conda-forge's r-mirt.
suppressPackageStartupMessages(library(mirt))
set.seed(1)
bfi <- read.csv("../../irt_core/data/example_files/bfi.csv")

items_of <- function(scales) paste0(rep(scales, each = 5), 1:5)

model_of <- function(scales) {
  own <- sprintf("%s = %d-%d", scales, 5 * seq_along(scales) - 4, 5 * seq_along(scales))
  paste(c(own, paste("COV =", paste(scales, collapse = "*"))), collapse = "\n")
}

rows <- function(item, parameter, x) {
  data.frame(item, parameter, estimate = x[1, ], se = if (nrow(x) > 1) x[2, ] else NA)
}

# Slopes, and intercepts. The GPCM's are running sums in mirt, and one for each step here.
item_rows <- function(found, scales, steps = FALSE) {
  do.call(rbind, lapply(seq_along(items_of(scales)), function(k) {
    x <- found[[k]][, c(paste0("a", ceiling(k / 5)), paste0("d", 1:5)), drop = FALSE]
    if (steps) x[1, -1] <- diff(c(0, x[1, -1]))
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
                     itemtype = "graded", SE = TRUE, quadpts = 21, verbose = FALSE,
                     invariance = c("slopes", "intercepts", "free_means", "free_var"))
  stopifnot(extract.mirt(m, "converged"))
  found <- coef(m, printSE = TRUE)
  men <- found[["1"]]$GroupPars
  sd <- sqrt(men[1, c("COV_11", "COV_22")])
  rbind(item_rows(found[["2"]], scales), correlation_rows(found[["2"]], scales),
        rows("", sprintf("mean[%s: 1]", scales), men[, c("MEAN_1", "MEAN_2")]),
        rows("", sprintf("sd[%s: 1]", scales), rbind(sd, men[2, c("COV_11", "COV_22")] / (2 * sd))))
}

# Predictors are centred, as here.
on_covariates <- function(scales = c("A", "N"), persons = bfi[1:800, ]) {
  centred <- as.data.frame(scale(persons[c("age", "gender")], scale = FALSE))
  m <- mirt(persons[items_of(scales)], model_of(scales), "gpcm", covdata = centred,
            formula = ~ age + gender, quadpts = 21, verbose = FALSE)
  stopifnot(extract.mirt(m, "converged"))
  found <- coef(m)
  beta <- coef(m, simplify = TRUE)$lr.betas[names(centred), ]
  labels <- sprintf("coefficient[%s: %s]", rep(scales, each = 2), names(centred))
  rbind(item_rows(found, scales, steps = TRUE), correlation_rows(found, scales),
        rows("", labels, t(as.vector(beta))))
}

fits <- list(groups = by_gender(), covariates = on_covariates(), five = five_scales())
found <- do.call(rbind, Map(cbind, fit = names(fits), fits))
found[c("estimate", "se")] <- signif(found[c("estimate", "se")], 4)
write.csv(found, "dimensions.csv", row.names = FALSE, na = "")
cat("mirt", format(packageVersion("mirt")), "\n")
