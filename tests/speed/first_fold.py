from gad_bench.catalog import build_dataset, build_method, load_config
from gad_bench.protocols.protocol import Protocol
from gad_bench.tasks import load_task


def first_fold(dataset, method):
    """The unfitted method with the dataset's settings, and the training and test samples of fold 0."""
    config = load_config("dataset", dataset)
    loaded = build_dataset(dataset, config)
    split = load_task("detection").splits(loaded, Protocol())[0]
    detector = build_method(load_config("method", method, config))
    return detector, loaded.samples.take(split.train), loaded.samples.take(split.test)
