"""The hospital's orders, the queue of results, and the messages that were set aside."""
