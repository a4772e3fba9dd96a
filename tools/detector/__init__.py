"""What trains and scores the nucleus detector: data, network, and the peers it is set against."""
