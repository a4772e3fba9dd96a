"""What is kept beside a report: addenda, blind reads, second opinions and phrases."""
