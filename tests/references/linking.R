# Stocking-Lord constants on real data, for tests/linking/test_real_data.py.
# Needs conda-forge's r-mirt and r-sirt. In this folder: Rscript linking.R DATA_FOLDER
# where DATA_FOLDER has icar.csv and timss-booklets.csv.
#
# Of sirt's functions, linking_2groups alone has Stocking and Lord's criterion with a free slope.
# equating.rasch has it for Rasch items, and linking.haebara and linking.haberman use others.
suppressMessages({library(mirt); library(sirt)})
folder <- commandArgs(trailingOnly = TRUE)[1]
icar <- read.csv(file.path(folder, "icar.csv"))[-1]
timss <- read.csv(file.path(folder, "timss-booklets.csv"))

booklet <- function(number) {
  answers <- timss[timss$booklet == number, startsWith(names(timss), "M")]
  answers[colSums(!is.na(answers)) > 0]
}
odd <- seq_len(nrow(icar)) %% 2 == 1
pairs <- list(
  "icar-halves" = list(icar[odd, 1:12], icar[!odd, 5:16]),
  # Split by an item that neither form has, so that the groups differ.
  "icar-by-first-item" = list(icar[icar[[1]] %in% 1, 4:16], icar[icar[[1]] %in% 0, 2:12]),
  "timss-1-2" = list(booklet(1), booklet(2)),
  "timss-2-3" = list(booklet(2), booklet(3)),
  "timss-3-4" = list(booklet(3), booklet(4))
)

calibrated <- function(answers) {
  fit <- mirt(answers[rowSums(!is.na(answers)) > 0, ], 1, "2PL", TOL = 1e-6, verbose = FALSE)
  coef(fit, IRTpars = TRUE, simplify = TRUE)$items[, c("a", "b")]
}

constants <- anchors <- NULL
for (name in names(pairs)) {
  first <- calibrated(pairs[[name]][[1]])
  second <- calibrated(pairs[[name]][[2]])
  common <- intersect(rownames(first), rownames(second))
  # sirt's group 1 is the one whose scale is kept.
  pars <- data.frame(a1 = second[common, "a"], b1 = second[common, "b"],
                     a2 = first[common, "a"], b2 = first[common, "b"])
  theta <- seq(-4, 4, length.out = 41)
  same <- linking_2groups(pars, "SL", type = "symm", Theta = theta, wgt = dnorm(theta))$par
  # One direction only, with equal weights from -6 to 6.
  usual <- linking_2groups(pars, "SL")$par
  constants <- rbind(constants, data.frame(
    pair = name, slope = same[[2]], intercept = same[[1]],
    default_slope = usual[[2]], default_intercept = usual[[1]]))
  anchors <- rbind(anchors, data.frame(
    pair = name, item = common, a = pars$a2, b = pars$b2, to_a = pars$a1, to_b = pars$b1))
}
rounded <- function(table) rapply(table, round, "numeric", how = "replace", digits = 5)
write.csv(rounded(constants), "linking.csv", row.names = FALSE, quote = FALSE)
write.csv(rounded(anchors), "linking-anchors.csv", row.names = FALSE, quote = FALSE)
