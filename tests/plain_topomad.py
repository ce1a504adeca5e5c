"""TopoMAD computed the way its authors do: a PyG batch in every cell call, a loop over components for the
heads, and the encoder run again for every sample. It is the peer in the benchmark and the answer in tests.
"""

import math

import torch
from torch import nn
from torch_geometric.data import Batch, Data
from torch_geometric.nn import GATConv, GCNConv


class PlainGraphLSTM(nn.Module):
    """PyG layers with the weights of one of our GraphLSTMs. States are windows x components x hidden."""

    def __init__(self, ours, edge_index):
        super().__init__()
        self.edge_index, self.convs = edge_index, nn.ModuleList()
        layers, gates, channels, heads = ours.weight.shape
        for layer in range(layers):
            width = gates // 2 if layer else channels
            if ours.attention.numel():
                conv = GATConv(width, gates, heads, concat=False, dropout=ours.dropout)
                conv.att_src.data, conv.att_dst.data = ours.attention.data[layer].mT[:, None].clone()
            else:
                conv = GCNConv(width, gates)
            conv.lin.weight.data = ours.weight.data[layer, :, :width].permute(2, 0, 1).flatten(0, 1).clone()
            conv.bias.data = ours.bias.data[layer].clone()
            self.convs.append(conv)

    def start(self, hidden):
        return [(hidden, torch.zeros_like(hidden))] * len(self.convs)

    def forward(self, value, states):
        after = []
        for conv, (hidden, cell) in zip(self.convs, states, strict=True):
            joined = torch.cat([hidden, value], 2)
            batch = Batch.from_data_list([Data(x=window, edge_index=self.edge_index) for window in joined])
            i, f, o, g = conv(batch.x, batch.edge_index).unflatten(0, joined.shape[:2]).chunk(4, 2)
            cell = f.sigmoid() * cell + i.sigmoid() * g.tanh()
            value = o.sigmoid() * cell.tanh()
            after.append((value, cell))
        return after


class PlainHeads(nn.ModuleList):
    def __init__(self, ours):
        super().__init__(nn.Linear(*weight.T.shape) for weight in ours.weight)
        for head, weight, bias in zip(self, ours.weight.data, ours.bias.data, strict=True):
            head.weight.data, head.bias.data = weight.clone(), bias[:, 0].clone()

    def forward(self, hidden):
        return torch.stack([head(own) for head, own in zip(self, hidden.unbind(1), strict=True)], 1)


class PlainTopoMAD(nn.Module):
    """A copy of one of our variational networks. A batch is windows x components x metrics x steps."""

    def __init__(self, ours):
        super().__init__()
        edge_index = torch.tensor(ours.hparams["edges"])
        self.encoder, self.decoder = (
            PlainGraphLSTM(part, edge_index) for part in (ours.encoder, ours.decoder)
        )
        self.to_latent, self.to_mean = PlainHeads(ours.to_latent), PlainHeads(ours.to_mean)
        self.to_log_variance = PlainHeads(ours.to_log_variance)
        self.noise = ours.noise[..., 0]

    def forward(self, batch, noise):
        """Each value's negative log-probability, and the latent's divergence."""
        values = batch.unbind(3)
        states = self.encoder.start(torch.zeros(len(batch), *self.noise.shape[1:]))
        for value in values:
            states = self.encoder(value, states)
        mean, log_variance = self.to_latent(states[-1][0]).chunk(2, 2)
        states = self.decoder.start(mean + noise * (log_variance / 2).exp())
        means, log_variances = [], []
        for step in reversed(range(len(values))):
            means.insert(0, self.to_mean(states[-1][0]))
            log_variances.insert(0, self.to_log_variance(states[-1][0]))
            if step:
                states = self.decoder(values[step] if self.training else means[0], states)
        spread = torch.stack(log_variances, 3)
        errors = ((torch.stack(means, 3) - batch) ** 2 / spread.exp() + spread + math.log(2 * math.pi)) / 2
        return errors, (mean**2 + log_variance.exp() - log_variance - 1).sum() / 2

    def loss(self, batch):
        errors, divergence = self(batch, torch.randn(*self.noise.shape[1:], len(batch)).permute(2, 0, 1))
        return (errors.sum() + divergence) / len(batch)

    def scores(self, batch):
        return torch.stack([self(batch, noise)[0] for noise in self.noise]).mean(0)
