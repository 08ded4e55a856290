"""How often `predict` marks another set's photos and a run's own, and how well model.keras agrees with its run.

python benchmarks/photo_marks.py MANIFEST MANIFEST... [--recipe NAME] [--photos N]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from timing import header, row

import cifar_report
from cifar_report.datasets.images import read_images
from cifar_report.training.saved_model import batched, load_model


def some(files: list[Path], count: int) -> list[Path]:
    return [files[index] for index in np.random.default_rng(0).permutation(len(files))[:count]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("manifests", type=Path, nargs="+")
    parser.add_argument("--recipe", default="dinov2")
    parser.add_argument("--photos", type=int, default=200, help="from each other set, and for model.keras")
    options = parser.parse_args()
    manifests, count = options.manifests, options.photos
    strangers = {
        each: some([each.parent / id_ for id_ in cifar_report.load_data(each).ids], count) for each in manifests
    }
    marked = (f"Marked of {each.stem}" for each in manifests)
    header("Trained on", *marked, "predict: largest gap", "Keras: same class", "Mean gap", "Largest gap")
    for manifest in manifests:
        with tempfile.TemporaryDirectory() as folder:
            # A validation share asks for a hold-out, so that the saved model has test images of its own.
            has_test = "split" in cifar_report.load_data(manifest).items.dropna(axis=1)
            validation = None if has_test else 0.05
            run = cifar_report.run(manifest, recipe=options.recipe, validation=validation, out=folder, verbose=False)
            files = [manifest.parent / id_ for id_ in run.test.ids]
            sets = strangers | {manifest: files}
            table = cifar_report.predict(run, [file for each in sets.values() for file in each], verbose=False)
            source = np.repeat(list(sets), [len(each) for each in sets.values()])
            shares = [f"{table['unfamiliar'][source == each].mean():.1%}" for each in sets]
            again = table[source == manifest].filter(regex="^p_").to_numpy()
            rows = np.random.default_rng(0).permutation(len(files))[:count]
            images = read_images(np.array(files)[rows], run.info.data.image_size[0], run.info.data.preprocessing).images
            in_keras, stored = batched(load_model(run.model_path))(images), run.test.probabilities
            gaps = np.abs(in_keras - stored[rows]).max(axis=1)
            same = (in_keras.argmax(axis=1) == stored[rows].argmax(axis=1)).mean()
            agreement = (
                f"{np.abs(again - stored).max():.0e}",
                f"{same:.1%}",
                f"{gaps.mean():.3f}",
                f"{gaps.max():.3f}",
            )
            row(manifest.stem, *shares, *agreement)


if __name__ == "__main__":
    main()
