# Runs Mclust at its defaults. Prints its seconds, then the model, K and log-likelihood of each fit.
# Usage: Rscript mclust_fit.R FLOAT64_FILE COLUMNS FIRST_K LAST_K [MODEL]
suppressMessages(library(mclust))
given <- commandArgs(trailingOnly = TRUE)
columns <- as.integer(given[2])
x <- matrix(readBin(given[1], "double", file.size(given[1]) / 8), ncol = columns, byrow = TRUE)
models <- if (length(given) > 4) given[5] else NULL
set.seed(0)
seconds <- system.time(
    fit <- Mclust(x, G = given[3]:given[4], modelNames = models, verbose = FALSE)
)[["elapsed"]]
numbers <- function(...) cat(sprintf("%.17g", c(...)), "\n")
numbers(seconds)
if (is.null(fit)) quit()
for (model in colnames(fit$BIC)) {
    for (k in as.integer(rownames(fit$BIC))) {
        bic <- fit$BIC[as.character(k), model]
        if (is.na(bic)) next
        cat(model, "")
        numbers(k, (bic + nMclustParams(model, columns, k) * log(nrow(x))) / 2)
    }
}
