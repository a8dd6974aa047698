"""The language server. Only this package knows LSP, and it holds no analysis of its own."""
