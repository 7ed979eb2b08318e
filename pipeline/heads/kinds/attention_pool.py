"""A weighted mean of one layer's tokens, with weights that the head learns to give."""

from ..nn.tokens import AttentionNetwork, TokenHead, TokenOptions


class AttentionPoolHead(TokenHead[TokenOptions]):
    """Reads one layer's token states."""

    options_type = TokenOptions
    network_type = AttentionNetwork
    is_small = True


HEAD = AttentionPoolHead
