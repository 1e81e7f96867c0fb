# Rscript gaps.R cases.csv arcs.csv: bnlearn's structural EM, with its defaults. Prints the CPU seconds.
suppressMessages(library(bnlearn))
paths <- commandArgs(trailingOnly = TRUE)
cases <- read.csv(paths[1], colClasses = "factor", na.strings = "", check.names = FALSE)
cases$manipulated <- NULL
timed <- function(...) {
  set.seed(1)
  system.time(found <<- structural.em(cases, ...))
}
# The default estimates can give a case no probability, which stops it. Only the run that ends is timed.
spent <- tryCatch(timed(), error = function(e) {
  message("structural.em failed with its defaults, so it ran with fit = 'bayes'.")
  timed(fit = "bayes")
})
write.csv(arcs(found), paths[2], row.names = FALSE)
cat(spent[["user.self"]] + spent[["sys.self"]])
