"""The shrinkage story: small pilots, fitted with and without pooling, against a benchmark."""
