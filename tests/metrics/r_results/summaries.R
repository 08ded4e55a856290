# Writes summaries.json, R's answers for seeded cases. Run it in this folder: Rscript summaries.R
suppressMessages({library(caret); library(pROC); library(vcd); library(jsonlite)})  # caret also needs MLmetrics
set.seed(1)

# Predictions with a probability for each level. Few digits make ties, and probabilities of exactly 0 and 1.
made_up <- function(n, levels, digits = 6, shares = NULL, skill = 1.2) {
  k <- length(levels)
  obs <- factor(sample(levels, n, TRUE, shares), levels)
  odds <- exp(skill * (matrix(rnorm(n * k), n) + skill * diag(k)[as.integer(obs), ]))
  bounds <- round(t(apply(odds / rowSums(odds), 1, cumsum)), digits)
  probabilities <- round(bounds - cbind(0, bounds[, -k]), digits)
  colnames(probabilities) <- levels
  data.frame(obs, pred = factor(levels[max.col(probabilities, "first")], levels), probabilities)
}

unname_rows <- function(values) `rownames<-`(values, NULL)

one_case <- function(name, data) {
  lev <- levels(data$obs)
  data$weight <- round(rexp(nrow(data)), 3)
  data$times <- rpois(nrow(data), 2)
  weighted <- function(weight) {
    counts <- xtabs(weight ~ data$pred + data$obs)
    matrix <- confusionMatrix(counts)
    list(overall = as.list(matrix$overall), by_class = as.data.frame(unname_rows(rbind(matrix$byClass))),
         quadratic = Kappa(counts, "Fleiss-Cohen")$Weighted[["value"]])
  }
  counts <- table(data$pred, data$obs)
  case <- list(
    name = name, levels = lev,
    post_resample = as.list(postResample(data$pred, data$obs)),
    multi_class = as.list(multiClassSummary(data, lev)),
    multi_class_of_labels = as.list(multiClassSummary(data[c("obs", "pred")], lev)),
    kappa = list(linear = Kappa(counts, "Equal-Spacing")$Weighted[["value"]],
                 quadratic = Kappa(counts, "Fleiss-Cohen")$Weighted[["value"]]),
    weight = weighted(data$weight), times = weighted(data$times)
  )
  if (length(lev) == 2) {
    data$first <- data[[lev[1]]]
    data$rival <- round(plogis(4 * data$first - 2 + rnorm(nrow(data))), 2)
    curve <- function(score) roc(data$obs, score, levels = rev(lev), direction = "<")
    test <- roc.test(curve(data$first), curve(data$rival), method = "delong", paired = TRUE)
    lifted <- function(cuts) lift(obs ~ first, data, cuts = cuts)$data[-1]
    case$two_class <- as.list(twoClassSummary(data, lev))
    case$lift <- list(all = lifted(NULL), eleven = lifted(11), given = lifted(c(0.3, 0.8, 0.5)))
    case$roc_test <- list(z = test$statistic[[1]], p_value = test$p.value, auc_a = test$estimate[[1]],
                          auc_b = test$estimate[[2]], lower = test$conf.int[1], upper = test$conf.int[2])
  }
  c(case, list(data = data))
}

thresholder_case <- function(method, grid) {
  control <- trainControl("repeatedcv", 3, 2, classProbs = TRUE, savePredictions = "final")
  fit <- train(Class ~ ., twoClassSim(60)[c(1:4, 16)], method = method, tuneGrid = grid, trControl = control)
  table <- suppressWarnings(thresholder(fit, c(0.6, 0, 0.2, 0.4, 0.5, 0.95, 1)))
  list(name = method, data = fit$pred[c("obs", "Class1", "Class2", "Resample")], thresholder = table[-1])
}

two <- c("yes", "no")
grades <- c("none", "mild", "moderate", "severe")
cases <- list(
  one_case("two", made_up(60, two)),
  one_case("two_with_ties", made_up(150, two, 1, skill = 1.6)),
  one_case("two_with_a_rare_class", made_up(80, two, 2, c(0.1, 0.9))),
  one_case("four", made_up(100, grades)),
  one_case("four_with_ties", made_up(100, grades, 1)),
  one_case("four_with_one_absent", made_up(50, grades, 3, c(0.5, 0, 0.3, 0.2))),
  thresholder_case("glm", NULL),
  thresholder_case("knn", data.frame(k = 5))
)
versions <- sapply(c("base", "caret", "pROC", "vcd", "MLmetrics"), function(name) format(packageVersion(name)))
as_json <- function(value) toJSON(value, auto_unbox = TRUE, dataframe = "columns", digits = I(17), na = "null")
lines <- paste(sapply(cases, as_json), collapse = ",\n")
writeLines(c(paste0('{"generator":', as_json(as.list(versions)), ',"cases":['), lines, "]}"), "summaries.json")
