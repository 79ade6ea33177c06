# METADATA
# title: Images come from our registry
# description: An ordinary conftest policy, whose input is one object.
# entrypoint: true
package main

deny contains $"{container.image} is not from registry.example.com" if {
	some container in input.spec.template.spec.containers
	not startswith(container.image, "registry.example.com/")
}
