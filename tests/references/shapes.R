# mirt's fits of real data with abilities that are not normal, and with skewed links.
# Needs conda-forge's r-base and r-mirt. Run in this folder: Rscript shapes.R [FILE [FIT ...]]
suppressPackageStartupMessages(library(mirt))

example <- function(name, pattern) {
  y <- read.csv(file.path("../../irt_core/data/example_files", paste0(name, ".csv")))
  y <- y[grep(pattern, names(y))]
  y[rowSums(!is.na(y)) > 0, ]
}
data_sets <- list(icar = example("icar", "_"), agreeableness = example("bfi", "^A[1-5]$"))
data_sets$agreeableness$A1 <- 7 - data_sets$agreeableness$A1

# Azzalini's skew-t, or skew-normal if df is Inf, by delta, and its moments.
moments <- function(delta, df) {
  if (is.infinite(df)) df <- 1e7
  mean <- delta * sqrt(df / pi) * exp(lgamma((df - 1) / 2) - lgamma(df / 2))
  sd <- sqrt(df / (df - 2) - mean^2)
  third <- mean * (df * (3 - delta^2) / (df - 3) - 3 * df / (df - 2) + 2 * mean^2)
  c(mean = mean, sd = sd, skewness = third / sd^3)
}
standardised <- function(theta, delta, df) {
  m <- moments(delta, df)
  z <- m[["mean"]] + m[["sd"]] * theta
  lean <- z * delta / sqrt(1 - delta^2)
  d <- dt(z, df) * pt(if (is.infinite(df)) lean else lean * sqrt((df + 1) / (df + z^2)), df + 1)
  pmax(d / sum(d), 1e-200)
}
delta_of <- function(skewness) {
  r <- sign(skewness) * abs(2 * skewness / (4 - pi))^(1 / 3)
  r / sqrt(1 + r^2) * sqrt(pi / 2)
}
skew_normal <- createGroup(
  c(skewness = 0.1), TRUE, function(obj, Theta) standardised(Theta[, 1], delta_of(obj@par), Inf),
  nfact = 1, lbound = -0.99, ubound = 0.99
)
skew_t <- createGroup(
  c(delta = 0.3, inverse_df = 0.1), c(TRUE, TRUE),
  function(obj, Theta) standardised(Theta[, 1], obj@par[1], 1 / obj@par[2]),
  nfact = 1, lbound = c(-0.999, 0.002), ubound = c(0.999, 0.249)
)

two_columns <- function(p) {
  p <- pmin(pmax(p, 1e-10), 1 - 1e-10)
  cbind(1 - p, p)
}
cloglog <- createItem("cloglog", c(a1 = 0.8, d = -0.3), c(TRUE, TRUE), function(par, Theta, ncat) {
  two_columns(-expm1(-exp(par[1] * Theta[, 1] + par[2])))
}, derivType = "central")
# The distribution function by Simpson's rule for Owen's T, over the angle atan(t).
skewed <- createItem(
  "skewed", c(a1 = 0.8, d = 0, share = 0.55), rep(TRUE, 3),
  function(par, Theta, ncat) {
    delta <- delta_of(0.99 * (2 * par[3] - 1))
    mean <- delta * sqrt(2 / pi)
    z <- mean + sqrt(1 - mean^2) * (par[1] * Theta[, 1] + par[2])
    weights <- c(1, rep(c(4, 2), 11), 4, 1) * asin(delta) / 72
    two_columns(pnorm(z) - exp(outer(-z^2 / 2, cos(asin(delta) * 0:24 / 24)^-2)) %*% weights / pi)
  },
  lbound = c(-Inf, -Inf, 0.01), ubound = c(Inf, Inf, 0.99), derivType = "central"
)

estimate <- function(y, kind) {
  run <- function(..., reach = 6, points = 49) {
    mirt(y, 1, TOL = 1e-4, verbose = FALSE, quadpts = points, ...,
         technical = list(NCYCLES = 2000, theta_lim = c(-reach, reach)))
  }
  shares <- lapply(3 * seq_along(y), function(at) c(at, "beta", 2, 2))
  switch(kind,
    "skew-normal" = run(customGroup = skew_normal, SE = TRUE),
    "skew-t" = run(customGroup = skew_t, SE = TRUE, reach = 10, points = 81),
    "flexible" = run(dentype = "Davidian-6", points = 61),
    "2pl-cloglog" = run(itemtype = "cloglog", customItems = list(cloglog = cloglog), SE = TRUE),
    "2pl-skew-normal" = run(itemtype = "skewed", customItems = list(skewed = skewed), SE = TRUE,
                            parprior = shares)
  )
}

# Estimates and delta-method errors of f(values). A Davidian curve has no errors in mirt.
derived <- function(m, at, f) {
  x <- extract.mirt(m, "parvec")[at]
  if (length(vcov(m)) < 2) return(data.frame(estimate = f(x), se = NA))
  slopes <- matrix(sapply(seq_along(x), function(i) {
    step <- 1e-6 * (seq_along(x) == i)
    (f(x + step) - f(x - step)) / 2e-6
  }), ncol = length(x))
  data.frame(estimate = f(x), se = sqrt(diag(slopes %*% vcov(m)[at, at] %*% t(slopes))))
}

summarised <- function(m, y, kind) {
  steps <- length(unique(na.omit(y[[1]]))) - 1
  size <- 1 + steps + (kind == "2pl-skew-normal")
  shift <- 0
  unit <- 1
  last <- size * ncol(y)
  if (kind == "flexible") {
    mass <- extract.mirt(m, "Prior")[[1]]
    theta <- m@Model$Theta[, 1]
    shift <- sum(mass * theta)
    unit <- sqrt(sum(mass * (theta - shift)^2))
  }
  shape <- switch(kind,
    "skew-normal" = derived(m, last + 1, identity),
    "skew-t" = derived(m, last + 1:2, function(x) moments(x[1], 1 / x[2])[["skewness"]]),
    "flexible" = data.frame(estimate = sum(mass * ((theta - shift) / unit)^3), se = NA)
  )
  items <- lapply(seq_along(y), function(k) {
    names <- c("a", if (steps > 1) paste0("b", 1:steps) else "b", "skew")[1:size]
    cbind(item = names(y)[k], parameter = names, derived(m, size * (k - 1) + 1:size, function(x) {
      c(x[1] * unit, (-x[1 + 1:steps] / x[1] - shift) / unit, 0.99 * (2 * x[size] - 1))[1:size]
    }))
  })
  rbind(
    do.call(rbind, items), if (!is.null(shape)) cbind(item = "", parameter = "skewness", shape),
    data.frame(item = "", parameter = "log_likelihood", estimate = extract.mirt(m, "logLik"), se = NA)
  )
}

arguments <- commandArgs(TRUE)
shapes <- c("skew-normal", "skew-t", "flexible")
fits <- c(paste("icar", c(shapes, "2pl-cloglog", "2pl-skew-normal")), paste("agreeableness", shapes))
if (length(arguments) > 1) fits <- arguments[-1]
rows <- do.call(rbind, lapply(strsplit(fits, " "), function(fit) {
  y <- data_sets[[fit[1]]]
  seconds <- system.time(m <- estimate(y, fit[2]))
  cat(fit, "converged:", extract.mirt(m, "converged"), "CPU-seconds:", sum(seconds[1:2]), "\n")
  cbind(data = fit[1], model = fit[2], summarised(m, y, fit[2]))
}))
rows[c("estimate", "se")] <- round(rows[c("estimate", "se")], 4)
write.csv(rows, c(arguments, "shapes.csv")[1], row.names = FALSE, quote = FALSE, na = "")
