"""Nuclear morphometry, diagnosis and prognosis for breast fine-needle aspirates."""
