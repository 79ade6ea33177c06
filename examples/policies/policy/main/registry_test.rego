package main_test

import data.main

test_flags_only_other_registries if {
	found := main.deny with input.spec.template.spec.containers as [
		{"image": "registry.example.com/web:1.0.0"},
		{"image": "nginx:1.29.1"},
	]

	found == {"nginx:1.29.1 is not from registry.example.com"}
}
