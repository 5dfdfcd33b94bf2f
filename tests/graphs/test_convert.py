"""Every way of handing over graphs gives the graphs that networkx holds, or an InputError."""

import io
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from helpers import shuffled
from torch.utils.data import Subset, SubsetRandomSampler
from torch_geometric import EdgeIndex
from torch_geometric.data import Batch, Data, HeteroData, InMemoryDataset, TemporalData
from torch_geometric.data.hypergraph_data import HyperGraphData
from torch_geometric.loader import DataListLoader, DataLoader, DenseDataLoader, RandomNodeLoader
from torch_geometric.transforms import ToDense, ToSparseTensor, ToUndirected

from gnncap import InputError, audit
from gnncap.graphs.convert import as_graph_list
from gnncap.theory.capacities import min_cut

pytestmark = pytest.mark.filterwarnings("ignore:Sparse .*:UserWarning")

SAMPLE = [nx.gnm_random_graph(nodes, nodes - 1, seed) for seed, nodes in enumerate([4, 6, 8, 6])]
SAMPLE += [nx.empty_graph(2), nx.disjoint_union(nx.path_graph(3), nx.empty_graph(1))]
PATH = torch.tensor([[0, 1], [1, 2]])


def to_pyg(graph, both_ways=True, **edge_shapes):
    """Node i has the label i % 2."""
    arcs = list((graph.to_directed() if both_ways else graph).edges)
    values = {key: torch.full((len(arcs), *shape), 0.5) for key, shape in edge_shapes.items()}
    edge_index = torch.tensor(arcs, dtype=torch.long).reshape(-1, 2).T
    return Data(x=torch.eye(2)[torch.arange(len(graph)) % 2], edge_index=edge_index, **values)


def sample(transform=lambda data: data, **options):
    return [transform(to_pyg(graph, **options)) for graph in SAMPLE]


def assert_read(source, ignored=()):
    listed, features = as_graph_list(source, "x", undirected=True)
    assert listed.sizes.tolist() == [len(graph) for graph in SAMPLE]
    for edges, graph in zip(np.split(listed.edges, listed.edge_starts[1:-1]), SAMPLE, strict=True):
        assert sorted(map(sorted, edges.tolist())) == sorted(map(sorted, graph.edges))
    assert listed.colours.tolist() == [node % 2 for graph in SAMPLE for node in graph]
    assert features == set(ignored)


def with_layout(layout, blocksize=None):
    def transform(data):
        data = ToSparseTensor()(data)
        data.adj_t = data.adj_t.to_dense()
        if layout is not torch.strided:
            data.adj_t = data.adj_t.to_sparse(layout=layout, blocksize=blocksize)
        return data

    return transform


def counted(data):
    data.num_nodes = len(data.x)
    return data


@pytest.mark.parametrize("both_ways", [True, False])
@pytest.mark.parametrize(
    "transform",
    [
        counted,
        ToSparseTensor(),
        ToSparseTensor(layout=torch.sparse_coo),
        ToSparseTensor(remove_edge_index=False),
        with_layout(torch.strided),
        with_layout(torch.sparse_csc),
        with_layout(torch.sparse_bsr, (2, 2)),
        with_layout(torch.sparse_bsc, (2, 2)),
        ToDense(),
        ToDense(9),
        lambda data: ToDense(9)(counted(data)),
    ],
)
def test_edges_are_found_wherever_pyg_keeps_them(transform, both_ways):
    assert_read(sample(transform, both_ways=both_ways))
    listed, _ = as_graph_list(sample(transform, both_ways=both_ways))
    for index, graph in enumerate(sample(both_ways=both_ways)):
        assert sorted(listed.arcs(index).T.tolist()) == sorted(graph.edge_index.T.tolist())


@pytest.mark.parametrize(
    ("transform", "given", "reported"),
    [
        (ToSparseTensor(), {"edge_weight": ()}, "edge_weight"),
        (ToSparseTensor("edge_attr"), {"edge_attr": (3,)}, "edge_attr"),
        (ToDense(8), {"edge_attr": ()}, "edge_weight"),
        (ToDense(8), {"edge_attr": (3,)}, "edge_attr"),
        (ToDense(8), {"edge_attr": (8,)}, "edge_attr"),
    ],
)
def test_weights_are_reported_as_ignored(transform, given, reported):
    assert_read(sample(transform, **given), [reported])


def test_a_stored_weight_of_zero_is_an_edge():
    data = ToSparseTensor()(Data(edge_index=PATH, edge_weight=torch.zeros(2), num_nodes=3))
    assert audit([data, nx.path_graph(3, nx.DiGraph)]).classes == 1


class Stored(InMemoryDataset):
    def __init__(self, graphs):
        super().__init__()
        self.data, self.slices = self.collate(graphs)


def by_hand(kind, *keys):
    whole = Batch.from_data_list(sample())
    return kind(**{key: whole[key] for key in ("x", "edge_index", *keys)})


@pytest.mark.parametrize(
    "make",
    [
        lambda: iter(sample()),
        lambda: Stored(sample()),
        lambda: Subset(sample(), range(6)),
        lambda: Batch.from_data_list(sample()),
        lambda: Batch.from_data_list(sample(ToSparseTensor())),
        lambda: Batch.from_data_list(sample(ToDense(9))),
        lambda: ToSparseTensor()(Batch.from_data_list(sample())),
        lambda: ToDense()(Batch.from_data_list(sample())),
        lambda: ToUndirected()(Batch.from_data_list(sample(both_ways=False))),
        lambda: by_hand(Batch, "batch"),
        lambda: by_hand(Batch, "ptr"),
        lambda: by_hand(Data, "batch"),
        lambda: list(DataLoader(sample(), 4)),
        lambda: DataLoader(Stored(sample()), 4),
        lambda: DataLoader(sample(), 4, shuffle=True, drop_last=True),
        lambda: DataListLoader(sample(), 4),
        lambda: DenseDataLoader(sample(ToDense(8)), 4),
        lambda: list(DenseDataLoader(sample(ToDense(8)), 5)),
        lambda: iter(DenseDataLoader(sample(lambda data: ToDense(8)(counted(data))), 4)),
    ],
)
def test_collections_are_read_graph_by_graph(make):
    assert_read(make())


def test_a_sampler_that_picks_graphs_is_refused():
    with pytest.raises(InputError, match="sampler may skip"):
        audit(DataLoader(sample(), sampler=SubsetRandomSampler([0, 2])))
    with pytest.raises(InputError, match="parts of one graph"):
        audit(RandomNodeLoader(sample()[0], 2))


def test_the_node_count_is_not_taken_from_a_misleading_key():
    def nodes(edge_index=PATH, **fields):
        return as_graph_list(Data(edge_index=edge_index, **fields))[0].sizes.tolist()

    assert nodes(root_node=torch.tensor([0]), node_kind=torch.zeros(5)) == [5]
    assert nodes(root_node=torch.tensor(0), z=torch.zeros(4)) == [4]
    assert nodes(EdgeIndex(PATH, sparse_size=(6, 6))) == [6]
    with pytest.warns(UserWarning, match="no num_nodes"):
        assert nodes() == [3]


def three(**fields):
    return Data(num_nodes=3, **fields)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: HeteroData(a={"x": torch.ones(2)}), "HeteroData is not one plain graph"),
        (lambda: TemporalData(src=PATH[0], dst=PATH[1], t=PATH[0]), "TemporalData is not"),
        (lambda: HyperGraphData(edge_index=PATH), "HyperGraphData is not"),
        (lambda: Data(), "no edge_index, adj or adj_t"),
        (lambda: three(edges=PATH), "no edge_index, adj or adj_t"),
        (lambda: Data(edge_index=PATH, node_a=torch.ones(3), node_b=torch.ones(4)), "any of"),
        (lambda: Data(edge_index=PATH, num_nodes="3"), "num_nodes must be"),
        (lambda: Data(edge_index=PATH, num_nodes=10**8), "the limit is"),
        (lambda: three(face=torch.tensor([[0], [1], [2]])), "FaceToEdge"),
        (lambda: three(edge_index=PATH.float()), "edge_index must be .*float32"),
        (lambda: three(edge_index=PATH.bool()), "edge_index must be .*bool"),
        (lambda: three(edge_index=PATH[[0, 1, 1]]), r"edge_index must be .*\[3, 2\]"),
        (lambda: three(edge_index=PATH[0]), "edge_index must be"),
        (lambda: three(edge_index=PATH.tolist()), "edge_index must be .*list"),
        (lambda: three(edge_index=PATH.numpy()), "edge_index must be .*ndarray"),
        (lambda: three(edge_index=-PATH), "outside its 3 nodes"),
        (lambda: three(edge_index=PATH, batch=torch.tensor([0, 0, 1])), "joins two graphs"),
        (lambda: three(edge_index=PATH, batch=torch.tensor([0, 0])), "batch must give"),
        (lambda: three(edge_index=PATH, ptr=torch.tensor([0, 2])), "ptr must rise"),
        (lambda: Data(adj=torch.ones(2, 3)), "adj must be"),
        (lambda: Data(adj=np.ones((3, 3))), "adj must be"),
        (lambda: three(adj=torch.zeros(2, 2)), "does not fit its 3 nodes"),
        (lambda: Data(adj=torch.full((2, 2), torch.inf)), "NaN or infinity"),
        (lambda: Data(adj=torch.zeros(3, 3, 3)), "several graphs, or one"),
        (lambda: Data(adj=torch.zeros(2, 3, 3)), "isolated nodes or padding"),
        (lambda: Data(adj=torch.zeros(2, 2), mask=torch.tensor([False, True])), "mask must"),
        (lambda: Data(adj=1 - torch.eye(2), mask=torch.tensor([True, False])), "padding has edges"),
        (lambda: ToDense()(three(edge_index=PATH, edge_attr=torch.tensor([0, 2]))), "code 0"),
        (lambda: None, "got NoneType"),
        (lambda: nx.Graph, "got type"),
        (lambda: {0: [1]}, "got dict"),
        (lambda: np.eye(3), "from_numpy_array"),
        (lambda: torch.eye(3), "from_numpy_array"),
        (lambda: b"Bw", "by its path"),
        (lambda: io.BytesIO(b"Bw"), "by its path"),
    ],
)
def test_every_reader_names_the_graph_and_the_cause(make, cause):
    with pytest.raises(InputError, match=f"^graph 6: .*{cause}"):
        audit([Batch.from_data_list(sample()), make()])
    with pytest.raises(InputError, match=f"^graph 0: .*{cause}"):
        audit(make())
    with pytest.raises(InputError, match=cause):
        min_cut(make(), [0], [1])


def test_paths_and_batches_where_one_is_expected():
    with pytest.raises(InputError, match=r"^graph 0: .*given alone"):
        audit([Path("a.g6"), Path("b.g6")])
    with pytest.raises(InputError, match="one graph, got a batch of 6"):
        min_cut(Batch.from_data_list(sample()), [0], [1])
    assert min_cut(ToDense(9)(to_pyg(shuffled(nx.cycle_graph(5)))), [0], [1]) == 2


def single_nodes(*labels):
    graphs = [nx.empty_graph(1) for _ in labels]
    for graph, label in zip(graphs, labels, strict=True):
        graph.nodes[0]["x"] = label
    return graphs


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ((0.1, 0.2, 0.1, -0.0, 0, np.inf), [0, 1, 0, 2, 2, 3]),
        ((20_240_101.0, 20_240_102.0, 10**400, 10**400 + 1), [0, 1, 2, 3]),
        ((np.eye(2)[0], [1, 0], torch.eye(2)[1], "C", None), [0, 0, 1, 2, 3]),
        (([0.3, 1], [0.1 + 0.2, 2]), [0, 1]),
    ],
)
def test_discrete_labels_are_compared_exactly(labels, classes):
    assert audit(single_nodes(*labels), "x").graph_class.tolist() == classes


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ((0.3, 0.1 + 0.2), "graph 0 may differ only by rounding"),
        ((0.1, np.float32(0.1)), "rounding"),
        ((0, 1e-17), "rounding"),
        (([1, "C"], [0.9999999, "C"]), "rounding"),
        ((1e30, 1e30 * (1 + 1e-15)), "rounding"),
        ((1, np.nan), "NaN"),
        ((1, [[np.nan]]), "NaN"),
        ((1, pd.NA), "missing"),
        ((1, {"a": 1}), "holds a dict"),
        ((1, [{1}]), "holds a set"),
    ],
)
def test_other_labels_are_refused(labels, cause):
    with pytest.raises(InputError, match=f"^graph 1: .*{cause}"):
        audit(single_nodes(*labels), "x")


def test_many_measured_labels_are_no_roundings_of_each_other():
    x = torch.rand(3000, 50, generator=torch.Generator().manual_seed(0))
    assert audit(Data(x=x, edge_index=PATH), "x").classes == 1
    with pytest.raises(InputError, match="only by rounding"):
        audit(Data(x=torch.cat([x, x[7:8] * 1.000001]), edge_index=PATH), "x")


def test_pyg_labels_of_any_container():
    values = torch.tensor([1, 2, 2])
    forms = [values, values[:, None], values.to_sparse(), values.numpy(), [2, 2, 1], [2, 1, 2]]
    graphs = [three(edge_index=PATH, atom=form) for form in forms]
    assert audit(graphs, "atom", undirected=True).graph_class.tolist() == [0, 0, 0, 0, 0, 1]
    assert audit(Batch.from_data_list(graphs[4:]), "atom").classes == 2
    for wrong in (torch.tensor(1), 1, "CCO", values[:2]):
        graph = three(edge_index=PATH, atom=wrong)
        for source in (graph, Batch.from_data_list([graph, graph])):
            with pytest.raises(InputError, match="not a node attribute"):
                audit(source, "atom")
