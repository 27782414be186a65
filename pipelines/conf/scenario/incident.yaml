name: incident
