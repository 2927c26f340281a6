"""The default method: density peaks start a mixture of topics, which is then refined on terms and vectors."""
