"""Tells whether a provider read the whole prompt.

Ollama drops what does not fit its context, and answers as if nothing had happened. The only trace is its count
of the prompt's tokens, which stops at the context's size, or at half of it.
"""

from judges.provider.dialect import Wording
from judges.provider.replies import Reply

# Ollama's smallest default is 2,048. A lower count from another server has some other cause.
MIN_CONTEXT = 2000
# A word takes at least one token. The margin is for runs of punctuation.
MIN_TOKENS_PER_WORD = 0.8
# Ollama keeps the first few tokens besides.
KEPT_TOKENS = 5


def is_surely_cut(reply: Reply, wording: Wording) -> bool:
    if not _could_be_a_context(reply):
        return False
    return reply.prompt_tokens < MIN_TOKENS_PER_WORD * (len(wording.system.split()) + len(wording.user.split()))


def may_be_cut(reply: Reply, wording: Wording) -> bool:
    """If so, a longer prompt settles it: the count of one that was read whole goes up."""
    if not _could_be_a_context(reply) or reply.prompt_tokens > len((wording.system + wording.user).encode()):
        return False
    power_of_two = 1 << (reply.prompt_tokens + 1).bit_length() - 1
    return reply.is_from_ollama or reply.prompt_tokens - power_of_two <= KEPT_TOKENS


def _could_be_a_context(reply: Reply) -> bool:
    return reply.prompt_tokens >= (MIN_CONTEXT // 2 if reply.is_from_ollama else MIN_CONTEXT)
