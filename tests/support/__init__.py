"""What tests share: samples, fixtures, and an oracle that knows nothing of sqlnorm."""
