# Warm's scores by mirt, for every pattern of answers to four items with known parameters.
# The errors are from its information at each score: those of fscores count Warm's weight too.
# Run in this folder, with conda-forge's r-base and r-mirt.
library(mirt)

a <- c(0.6, 1.0, 1.4, 2.1)
scores <- function(model, type, size, pars) {
  given <- expand.grid(rep(list(c(NA, seq_len(size) - 1)), 4))[-1, ]
  names(given) <- paste0("item", 1:4)
  values <- mirt(given, 1, type, pars = "values")
  for (name in names(pars)) values$value[values$name == name] <- pars[[name]]
  values$est <- FALSE
  known <- mirt(given, 1, type, pars = values, verbose = FALSE)
  wle <- fscores(known, method = "WLE")
  information <- rowSums(testinfo(known, wle, individual = TRUE) * !is.na(given))
  data.frame(model, given, wle = round(wle[, 1], 4), wle_se = round(information^-0.5, 4))
}

b <- c(-1.0, 0.8, -0.2, 0.4)
rows <- rbind(
  scores("2pl", "2PL", 2, list(a1 = a, d = -a * b)),
  # Steps at b - 0.5 and b + 0.5.
  scores("gpcm", "gpcm", 3, list(a1 = a, d1 = -a * (b - 0.5), d2 = -2 * a * b))
)
write.csv(rows, "warm.csv", row.names = FALSE, na = "", quote = FALSE)
