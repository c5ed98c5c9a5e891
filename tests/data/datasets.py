"""Ingests data with no service around it."""

import json

from shared.data.catalog import Catalog
from shared.data.dataset import Dataset
from shared.data.ingest import ingest
from shared.search.archive import read_archive
from shared.types.read_options import ReadOptions


def dataset_of(content, name="data"):
    ingested = ingest(name, json.dumps(content).encode(), "application/json", ReadOptions(), None)
    return Dataset(*read_archive(ingested.index, Catalog))
