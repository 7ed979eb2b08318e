import numpy as np
import pytest
import torch
from torch import nn

from deadpan.pipeline.heads.kinds.attention import average_turns
from deadpan.pipeline.heads.kinds.pair_cnn import PairFilters, _cut
from deadpan.pipeline.heads.nn.layers import AttentionPool, BiRNN, LayerMix, mask
from deadpan.pipeline.heads.nn.vlad import NeXtVLAD


def test_the_mix_is_a_softmax_weighted_sum():
    mix, states = LayerMix(3), torch.randn(2, 3, 4)
    mix.logits.data = torch.tensor([1.0, 2.0, 5.0]).log()
    expected = (states[:, 0] + 2 * states[:, 1] + 5 * states[:, 2]) / 8
    torch.testing.assert_close(mix(states), expected)


@torch.no_grad()
def test_nextvlad_equals_the_papers_equations():
    torch.manual_seed(0)
    n_groups, n_clusters, part = 3, 4, 4
    vlad, lengths = NeXtVLAD(6, 2, n_groups, n_clusters), torch.tensor([5, 2])
    tokens = torch.randn(7, 6)
    found = vlad(tokens, torch.arange(5) < lengths[:, None])
    w, b = vlad.assign.weight.view(n_groups, n_clusters, -1), vlad.assign.bias.view(n_groups, -1)
    for row, thread in enumerate(tokens.split([5, 2])):
        r = torch.zeros(n_clusters, part)
        for x in thread:
            x_dot = vlad.expand.weight @ x + vlad.expand.bias
            for g in range(n_groups):
                attention = torch.sigmoid(vlad.attend.weight[g] @ x_dot + vlad.attend.bias[g])
                total = sum(torch.exp(w[g, s] @ x_dot + b[g, s]) for s in range(n_clusters))
                for k in range(n_clusters):
                    assignment = torch.exp(w[g, k] @ x_dot + b[g, k]) / total
                    for i in range(part):
                        r[k, i] += (
                            attention * assignment * (x_dot[g * part + i] - vlad.centers[k, i])
                        )
        torch.testing.assert_close(found[row], r / r.norm(dim=1, keepdim=True))


@pytest.mark.parametrize("cell", ["lstm", "gru"])
@torch.no_grad()
def test_the_recurrent_layers_equal_torchs_bidirectional_one_on_each_row_alone(cell):
    torch.manual_seed(0)
    ours, theirs = BiRNN(3, 4, cell), getattr(nn, cell.upper())(3, 4, bidirectional=True)
    reverse = {f"{name}_reverse": w for name, w in ours.backward.state_dict().items()}
    theirs.load_state_dict(ours.onward.state_dict() | reverse)
    tokens, keep = torch.randn(8, 3), mask(torch.tensor([2, 0, 5, 1]))
    expected = [theirs(row)[0] for row in tokens.split([2, 5, 1])]
    torch.testing.assert_close(ours(tokens, keep), torch.cat(expected))
    finals = [torch.cat([row[-1, :4], row[0, 4:]]) for row in expected]
    finals.insert(1, torch.zeros(8))
    torch.testing.assert_close(ours.final(tokens, keep), torch.stack(finals))


@torch.no_grad()
def test_attention_equals_its_formula():
    pool, tokens = AttentionPool(3), torch.randn(6, 3)
    found = pool(tokens, mask(torch.tensor([2, 4])))
    for row, states in zip(found, tokens.split([2, 4]), strict=True):
        inner, _, outer = pool.score
        weights = (torch.tanh(states @ inner.weight.T + inner.bias) @ outer.weight[0]).exp()
        torch.testing.assert_close(row, weights @ states / weights.sum())


@torch.no_grad()
def test_a_pair_filter_is_one_kernel_over_context_tokens_and_a_response_token():
    filters, context, response = PairFilters(3, (2, 4), 1), torch.randn(5, 3), torch.randn(2, 3)
    found, padded = (
        filters(context[None], response[None])[0],
        torch.cat([context, torch.zeros(2, 3)]),
    )
    for f, size in enumerate((2, 4)):
        kernel = torch.cat([filters.context[f].weight[0].T, filters.response.weight[f][None]])
        for i in range(5):
            for j in range(2):
                window = torch.cat([padded[i : i + size - 1], response[j][None]])
                expected = ((kernel * window).sum() + filters.response.bias[f]).relu()
                torch.testing.assert_close(found[i, j, f], expected)


def test_the_context_keeps_its_end_and_the_response_its_start():
    tokens, lengths = np.arange(6), np.array([1, 5])
    assert _cut(tokens, lengths, 2, keeps_end=True)[0].tolist() == [0, 4, 5]
    assert _cut(tokens, lengths, 2, keeps_end=False)[0].tolist() == [0, 1, 2]


def test_a_turn_is_the_mean_of_its_tokens():
    tokens, numbers = np.arange(6.0)[:, None], np.array([0, 0, 0, 0, 1, 1])
    means, counts = average_turns(tokens, np.array([2, 0, 4]), numbers)
    assert (means[:, 0].tolist(), counts.tolist()) == ([0.5, 2.5, 4.5], [1, 0, 2])
