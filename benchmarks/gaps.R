# Rscript gaps.R cases.csv arcs.csv: bnlearn's structural EM, with its defaults. Prints the CPU seconds.
suppressMessages(library(bnlearn))
paths <- commandArgs(trailingOnly = TRUE)
cases <- read.csv(paths[1], colClasses = "factor", na.strings = "", check.names = FALSE)
cases$manipulated <- NULL
set.seed(1)
spent <- system.time(found <- structural.em(cases))
write.csv(arcs(found), paths[2], row.names = FALSE)
cat(spent[["user.self"]] + spent[["sys.self"]])
