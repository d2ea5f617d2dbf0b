"""What tests share: real servers, and an oracle that knows nothing of sqlnorm."""
