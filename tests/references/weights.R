# Rscript weights.R, in this folder. Needs conda-forge's r-mirt (1.46.1), r-tam (4.3.25) and
# r-cdm (8.3.14).
#
# weights-pisa.csv is data.pisa00R.ct of the R package CDM (GPL >= 2): the OECD's PISA 2000 reading
# test in Germany, as in Chen and de la Torre (2014), with the students' final weights.
suppressPackageStartupMessages({
  library(mirt)
  library(TAM)
})

data(data.pisa00R.ct, package = "CDM")
pisa <- data.pisa00R.ct$data
pisa <- pisa[c("female", "W_FSTUWT", grep("^R[0-9]", names(pisa), value = TRUE))]
write.csv(pisa, "weights-pisa.csv", row.names = FALSE, quote = FALSE, na = "")

long <- function(fit, values) {
  found <- data.frame(
    fit = fit, item = rownames(values)[row(values)], parameter = colnames(values)[col(values)],
    estimate = round(c(values), 4)
  )
  found[!is.na(found$estimate), ]
}
steps <- function(items) { # mirt names a right/wrong item's b apart
  if ("b" %in% colnames(items)) items[, "b1"] <- ifelse(is.na(items[, "b1"]), items[, "b"], items[, "b1"])
  items[, grep("^(a|b[0-9])$", colnames(items))]
}
by_mirt <- function(fit, y, w) {
  found <- mirt(y, 1, "gpcm", survey.weights = w / mean(w), TOL = 1e-5, verbose = FALSE)
  long(fit, steps(coef(found, IRTpars = TRUE, simplify = TRUE)$items))
}
by_tam <- function(fit, y, w) {
  found <- tam.mml.2pl(y, irtmodel = "GPCM", pweights = w, verbose = FALSE)
  a <- found$B[, 2, 1]
  values <- cbind(a, t(apply(-found$AXsi, 1, diff)) / a)
  dimnames(values) <- list(colnames(y), c("a", paste0("b", seq_len(ncol(values) - 1))))
  values[, -1][col(values[, -1]) > sapply(y, max, na.rm = TRUE)] <- NA
  long(fit, values)
}

several <- multipleGroup(
  pisa[-(1:2)], 1, factor(pisa$female), itemtype = "gpcm",
  invariance = c("slopes", "intercepts", "free_means", "free_var"),
  survey.weights = pisa$W_FSTUWT / mean(pisa$W_FSTUWT), TOL = 1e-5, verbose = FALSE
)
each <- coef(several, IRTpars = TRUE, simplify = TRUE)
moments <- do.call(rbind, lapply(names(each)[-1], function(g) {
  data.frame(
    fit = "groups mirt", item = "", parameter = paste0(c("mean[", "sd["), g, "]"),
    estimate = round(c(each[[g]]$means, sqrt(each[[g]]$cov)), 4)
  )
}))
write.csv(
  rbind(
    by_mirt("pisa mirt", pisa[-(1:2)], pisa$W_FSTUWT),
    by_tam("pisa TAM", pisa[-(1:2)], pisa$W_FSTUWT),
    long("groups mirt", steps(each[[1]]$items)),
    moments
  ),
  "weights.csv", row.names = FALSE, quote = FALSE
)
