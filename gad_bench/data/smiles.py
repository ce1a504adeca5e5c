"""Molecules as SMILES: heavy atoms are nodes, labelled by atomic number, and bonds are edges."""

from pathlib import Path

import numpy as np

from gad_bench.core.dataset import Dataset, label_text
from gad_bench.core.files import Arrays
from gad_bench.core.graphs import Graphs
from gad_bench.data.cache import parse_once
from gad_bench.data.locate import locate
from gad_bench.data.tables import Table, read_table
from gad_bench.data.tu import with_paper_padding

HERG_URL = "https://dataverse.harvard.edu/api/access/datafile/4259588"


def load_herg() -> Dataset:
    path = locate("herg/herg.tab", HERG_URL)
    arrays = parse_once(lambda: _parse_herg(path), [path])
    return with_paper_padding(Dataset(samples=Graphs.from_arrays(arrays), labels=arrays["labels"]))


def molecules(table: Table, ids: np.ndarray) -> Graphs:
    """One graph for each row's `smiles`."""
    from rdkit import Chem, rdBase  # slow to import, and a cached dataset does not need it

    sizes, ends = [], []
    atoms: list[int] = []
    with rdBase.BlockLogs():
        for row, smiles in enumerate(table.text("smiles")):
            molecule = Chem.MolFromSmiles(smiles)
            if molecule is None or not molecule.GetNumAtoms():
                raise table.error(
                    row, f"{smiles[:80]!r} is not a valid SMILES. Correct it, or remove the row."
                )
            ends.append(np.argwhere(Chem.GetAdjacencyMatrix(molecule)) + len(atoms))
            sizes.append(molecule.GetNumAtoms())
            atoms += [molecule.GetAtomWithIdx(index).GetAtomicNum() for index in range(sizes[-1])]
    sources, targets = np.concatenate(ends).T
    return Graphs.from_edges(
        np.array(sizes), sources, targets, ids=ids, node_labels=np.array(atoms, np.int64)
    )


def _parse_herg(path: Path) -> Arrays:
    table = read_table(path, {"id": ["Drug_ID"], "smiles": ["Drug"], "label": ["Y"]})
    graphs = molecules(table, table.column("id").to_numpy().astype(str))
    return graphs.to_arrays() | {"labels": np.array([label_text(label) for label in table.text("label")])}
