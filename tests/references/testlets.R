# mirt's testlet and bifactor fits of real tests, on our scale. Run it from this folder:
# Rscript testlets.R. It needs conda-forge's r-mirt and r-sirt.
suppressPackageStartupMessages(library(mirt))

example <- function(name, pattern) {
  y <- read.csv(file.path("../../irt_core/data/example_files", paste0(name, ".csv")))
  y <- y[grepl(pattern, names(y))]
  y[rowSums(!is.na(y)) > 0, ]
}

# An item's general and specific slopes are equal in the testlet model, whose variances are free.
fit <- function(y, passage, bifactor, itemtype) {
  model <- sprintf("G = 1-%d", ncol(y))
  if (!bifactor) {
    equal <- paste(sprintf("(%d, a1, a%d)", seq_along(y), passage + 1), collapse = ", ")
    free <- paste(sprintf("S%1$d*S%1$d", unique(passage)), collapse = ", ")
    model <- sprintf("%s\nCONSTRAIN = %s\nCOV = %s", model, equal, free)
  }
  bfactor(y, passage, model, itemtype = itemtype, SE = TRUE, quadpts = if (bifactor) 21 else 25,
          verbose = FALSE, technical = list(NCYCLES = 600, theta_lim = c(-5.5, 5.5)))
}

reference <- function(name, y, labels, bifactor, itemtype = "2PL") {
  passage <- match(labels, na.omit(unique(labels)))
  m <- fit(y, passage, bifactor, itemtype)
  stopifnot(extract.mirt(m, "converged"))
  found <- coef(m, printSE = TRUE)
  rows <- lapply(seq_along(y), function(k) {
    x <- found[[k]]
    intercepts <- grep("^d", colnames(x), value = TRUE)
    columns <- c(a = "a1",
                 specific = if (bifactor && !is.na(passage[k])) paste0("a", passage[k] + 1),
                 setNames(intercepts, intercepts))
    data.frame(item = names(y)[k], parameter = names(columns), estimate = x[1, columns],
               se = x[2, columns])
  })
  if (!bifactor) {
    variance <- found$GroupPars[, sprintf("COV_%1$d%1$d", unique(passage) + 1)]
    sd <- sqrt(variance[1, ])
    rows$sd <- data.frame(item = "", parameter = sprintf("testlet_sd[%s]", unique(labels)),
                          estimate = sd, se = variance[2, ] / (2 * sd))
  }
  rows$fit <- data.frame(item = "", parameter = c("log_likelihood", "reliability"), se = NA,
    estimate = c(extract.mirt(m, "logLik"), general_reliability(m)))
  cat(name, extract.mirt(m, "iterations"), "cycles of mirt", format(packageVersion("mirt")), "in",
      extract.mirt(m, "time")[[1]], "s\n")
  rows <- do.call(rbind, rows)
  rows[c("estimate", "se")] <- round(rows[c("estimate", "se")], 4)
  write.csv(rows, sprintf("testlets-%s.mirt.csv", name), row.names = FALSE, quote = FALSE, na = "")
}

general_reliability <- function(m) {
  scores <- fscores(m, QMC = TRUE, quadpts = 3000, full.scores.SE = TRUE)
  unname(empirical_rxx(scores)[1])
}

icar <- example("icar", "_")
verbal <- example("verbal-aggression-rated", "^S\\d")
# 328 pupils' answers to three reading texts, from sirt (GPL >= 2), by Alexander Robitzsch.
data(data.read, package = "sirt")
write.csv(data.read, "testlets-read.csv", row.names = FALSE, quote = FALSE)
kind <- sub("_.*", "", names(icar))
reference("read", data.read, substr(names(data.read), 1, 1), FALSE)
# With a factor for all four kinds of item, the likelihood has no maximum in reach.
reference("icar-bifactor", icar, ifelse(kind %in% c("letter", "rotate"), kind, NA), TRUE)
reference("icar", icar, kind, FALSE)
reference("verbal", verbal, substr(names(verbal), 1, 2), FALSE, "graded")
