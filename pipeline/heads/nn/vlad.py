"""NeXtVLAD and the classifier after it, as in section 4 of Saravani et al."""

from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from ....features.errors import DeadpanError
from .layers import Dense, pad, random_parameter
from .tokens import TokenNetwork, TokenOptions


class VladOptions(TokenOptions):
    """The defaults suit a CPU. The paper has clusters 128 and expansion 4."""

    expansion: PositiveInt = 2
    groups: PositiveInt = 8
    clusters: PositiveInt = 32


def check_divisible(width: int, expansion: int, groups: int) -> None:
    """Refuse sizes that NeXtVLAD can't cut into groups."""
    if width * expansion % groups:
        raise DeadpanError(
            f"groups is {groups}, but must divide expansion × width, {expansion} × {width}."
        )


class NeXtVLAD(nn.Module):
    """r[k] = sum over tokens t and groups g of a[t, g] * a[t, g, k] * (x[t, g] - c[k]).

    x[t] is the expanded token, cut into groups. a[t, g] is a sigmoid and a[t, g, k] a softmax
    over one group's clusters. Each r[k] is then L2-normalised.
    """

    def __init__(self, width: int, expansion: int, n_groups: int, n_clusters: int) -> None:
        super().__init__()
        check_divisible(width, expansion, n_groups)
        self.n_groups, self.n_clusters = n_groups, n_clusters
        expanded = expansion * width
        self.expand = nn.Linear(width, expanded)
        self.attend = nn.Linear(expanded, n_groups)
        self.assign = nn.Linear(expanded, n_groups * n_clusters)
        self.centers = random_parameter(n_clusters, expanded // n_groups, spread=expanded)

    def forward(self, tokens: Tensor, keep: Tensor) -> Tensor:
        """Aggregate the kept tokens, given end to end.

        (tokens, width), mask (rows, longest) -> (rows, clusters, expansion * width / groups).
        """
        expanded = self.expand(tokens)
        assignment = self.assign(expanded).unflatten(1, (self.n_groups, -1)).softmax(dim=2)
        weights = assignment * self.attend(expanded).sigmoid()[:, :, None]
        # Padding has zero weight. Tokens and groups are summed over alike, so they share an axis.
        weights = pad(weights, keep).flatten(1, 2)
        parts = pad(expanded.unflatten(1, (self.n_groups, -1)), keep).flatten(1, 2)
        residuals = weights.mT @ parts - weights.sum(dim=1)[:, :, None] * self.centers
        return functional.normalize(residuals, dim=2)


class VladNetwork(TokenNetwork):
    """A network that ends in NeXtVLAD, context gating and two dense layers."""

    def add_classifier(self, options: VladOptions, width: int, n_features: int) -> None:
        """Add those layers, for descriptors of the given width."""
        self.vlad = NeXtVLAD(width, options.expansion, options.groups, options.clusters)
        self.dropout = nn.Dropout(options.dropout)
        self.reduce = nn.Linear(self.vlad.centers.numel(), options.hidden)
        self.norm = nn.LayerNorm(options.hidden)
        self.gate = nn.Linear(options.hidden, options.hidden)
        self.dense = Dense(options.hidden, n_features, options.hidden, options.dropout / 2)

    def classify(self, descriptors: Tensor, keep: Tensor, features: Tensor) -> Tensor:
        """(descriptors, width) end to end, mask (rows, longest), features -> log-odds (rows,)."""
        described = self.vlad(descriptors, keep).flatten(1)
        hidden = self.norm(self.reduce(self.dropout(described)))
        return self.dense(hidden * self.gate(hidden).sigmoid(), features)
