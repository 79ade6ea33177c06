version: 1
policies: [policy]
rules:
  team-label:
    label: example.com/team
