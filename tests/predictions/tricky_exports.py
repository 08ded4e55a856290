"""Small exports that are easily misread. Each function writes its files here, and its docstring says what is right."""

from pathlib import Path

import numpy as np

CLASSES = ["bird", "cat", "dog"]


def table(path, header, rows, separator=","):
    lines = ([header] if header else []) + [separator.join(map(str, row)) for row in rows]
    Path(path).write_text("\n".join(lines) + "\n", encoding="utf-8")


def model(classes=3, count=30):
    """(truth, prediction, probabilities), with every tenth item wrong: accuracy 0.9."""
    truth = np.arange(count) % classes
    predicted = np.where(np.arange(count) % 10 == 9, (truth + 1) % classes, truth)
    scores = np.random.default_rng(0).uniform(0.05, 0.3, (count, classes))
    scores[np.arange(count), predicted] += np.where(truth == predicted, 2, 0.4)
    return truth, predicted, (scores / scores.sum(axis=1, keepdims=True)).round(4)


def truth_file_other_order():
    """evaluate submission.csv --truth solution.csv: accuracy 1.0, by id."""
    label = {index: CLASSES[index % 3] for index in range(1, 31)}
    table("solution.csv", "id,label", label.items())
    table("submission.csv", "id,predicted", sorted(label.items(), key=lambda item: str(item[0])))
    rows = list(label.items())
    rows[:2] = rows[1::-1]
    table("two_swapped.csv", "id,predicted", rows)
    table("kaggle.csv", "id,label", sorted(label.items(), key=lambda item: str(item[0])))


def timm_top_k():
    """evaluate separate.csv (or lists.csv) --truth labels.txt: accuracy 0.9, or a refusal."""
    truth, _, scores = model()
    order = np.argsort(-scores, axis=1)
    ranked = np.take_along_axis(scores, order, 1)
    table("labels.txt", None, truth[:, None])
    rows = [(f"{i}.jpg", *order[i], *ranked[i]) for i in range(len(truth))]
    table("separate.csv", "filename,index_0,index_1,index_2,prob_0,prob_1,prob_2", rows)
    table("lists.csv", "filename,index,prob", [(f"{i}.jpg", order[i], ranked[i]) for i in range(len(truth))])


def score_of_predicted_class():
    """evaluate score.csv --positive 1: the AUC in truth.txt, or no AUC."""
    truth, predicted, scores = model(2, 40)
    predicted[[8, 18]] = 1
    rows = list(zip(truth, predicted, scores.max(axis=1), strict=False))
    table("pycaret.csv", "target,prediction_label,prediction_score", rows)
    table("score.csv", "actual,predicted,score", rows)
    table("confidence.csv", "true_label,predicted_label,confidence", rows)
    of_one = np.where(predicted == 1, scores.max(axis=1), 1 - scores.max(axis=1))
    Path("truth.txt").write_text(
        f"AUC {(of_one[truth == 1, None] > of_one[truth == 0]).mean():.4f}\n", encoding="utf-8"
    )


def one_hot_truth():
    """evaluate scores.csv --truth truth.csv: accuracy 0.9."""
    truth, _, scores = model()
    table("truth.csv", "image,bird,cat,dog", [(f"IMG_{i}", *np.eye(3)[k]) for i, k in enumerate(truth)])
    table("scores.csv", "image,bird,cat,dog", [(f"IMG_{i}", *row) for i, row in enumerate(scores)])


def ignore_index():
    """evaluate logits.npy --truth labels.npy: the rows labelled -100 dropped, or named as the cause."""
    truth, _, scores = model()
    truth[[0, 1]] = -100
    np.save("logits.npy", np.log(scores) + 1)
    np.save("labels.npy", truth)


def headerless_top_k():
    """evaluate topk_ids.csv --truth labels.txt: a message about the missing header, not about 29 rows."""
    truth, _, scores = model()
    table("topk_ids.csv", None, [(f"{i}.JPEG", *row) for i, row in enumerate(np.argsort(-scores, axis=1))])
    table("labels.txt", None, truth[:, None])


def counts_table():
    """evaluate freq.csv: 92.5% of 200. It is what R's as.data.frame(table(...)) gives."""
    rows = [("cat", "cat", 90), ("dog", "cat", 10), ("cat", "dog", 5), ("dog", "dog", 95)]
    table("freq.csv", "Prediction,Reference,Freq", rows)


def training_rows_mixed_in():
    """evaluate all.csv: accuracy 0.9, from the test rows; not 0.975."""
    truth, predicted, _ = model()
    rows = [("test", CLASSES[t], CLASSES[p]) for t, p in zip(truth, predicted, strict=False)]
    table("all.csv", "split,actual,predicted", [("train", c, c) for c in CLASSES * 30] + rows)


def summary_row():
    """evaluate sheet.csv: three classes and accuracy 0.9."""
    truth, predicted, _ = model()
    rows = [(CLASSES[t], CLASSES[p]) for t, p in zip(truth, predicted, strict=False)]
    table("sheet.csv", "actual,predicted", [*rows, ("Accuracy", 0.9)])


def rounded_scores():
    """evaluate percent.csv (or two_decimals.csv): probabilities; neither logits nor a refusal."""
    names, truth = [f"c{index}" for index in range(20)], np.arange(200) % 20
    scores = np.exp(np.random.default_rng(0).normal(size=(200, 20)) + 3.5 * np.eye(20)[truth])
    scores /= scores.sum(axis=1, keepdims=True)
    for file, rounded in (("percent.csv", np.rint(scores * 100).astype(int)), ("two_decimals.csv", scores.round(2))):
        table(file, ",".join(["actual", *names]), [(names[t], *row) for t, row in zip(truth, rounded, strict=False)])


def distances_as_scores():
    """evaluate knn.csv: accuracy 0.9 and no AUC under a half; the lowest distance is the prediction."""
    truth, predicted, scores = model()
    rows = [
        (CLASSES[t], CLASSES[p], *(-np.log(row)).round(3)) for t, p, row in zip(truth, predicted, scores, strict=False)
    ]
    table("knn.csv", "actual,predicted,dist_bird,dist_cat,dist_dog", rows)


def one_id_twice():
    """evaluate both, then compare: the runs agree on every item, or a message names the repeated id."""
    truth, predicted, _ = model()
    rows = [(f"i{max(i, 1)}", CLASSES[t], CLASSES[p]) for i, (t, p) in enumerate(zip(truth, predicted, strict=False))]
    table("a.csv", "id,actual,predicted", sorted(rows, key=lambda row: row[1]))
    table("b.csv", "id,actual,predicted", sorted(rows, key=lambda row: row[1])[::-1])


def legacy_encodings():
    """evaluate each: the names as written here, or a message about the encoding."""
    names = {
        "cp1251": ("кошка", "собака"),
        "cp1250": ("żółw", "łoś"),
        "gbk": ("飞机", "汽车"),
        "cp1252": ("café", "Vögel"),
    }
    for encoding, (a, b) in names.items():
        Path(f"{encoding}.csv").write_bytes(
            ("actual,predicted\n" + f"{a},{a}\n{b},{b}\n{a},{b}\n" * 10).encode(encoding)
        )
