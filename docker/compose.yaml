# Set NEO4J_PASSWORD and KG_TOKEN, then: docker compose -f docker/compose.yaml up --wait
name: safety-kg

services:
  neo4j:
    image: neo4j:2026.10.2
    restart: unless-stopped
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?set NEO4J_PASSWORD to a password of 8 or more characters}
      # By default the server and its browser report usage, and the server broadcasts on the local network.
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_dbms_fleet__manager_enabled: "false"
      NEO4J_server_fleet__discovery_enabled: "false"
      NEO4J_server_bolt_telemetry_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_server_memory_heap_max__size: 2g
      NEO4J_server_memory_pagecache_size: 1g
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - neo4j-data:/data
      - neo4j-logs:/logs
    healthcheck:
      # The server opens its HTTP port last. This check needs no password.
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/7687 && : </dev/tcp/127.0.0.1/7474"]
      interval: 5s
      timeout: 5s
      start_period: 120s

  workbench:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    restart: unless-stopped
    init: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    depends_on:
      neo4j:
        condition: service_healthy
    environment:
      KG_TOKEN: ${KG_TOKEN:?set KG_TOKEN to a long random string}
      NEO4J_URI: bolt://neo4j:7687
      NEO4J_USERNAME: neo4j
      NEO4J_PASSWORD: ${NEO4J_PASSWORD:?set NEO4J_PASSWORD to a password of 8 or more characters}
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - graph:/data

volumes:
  graph:
  neo4j-data:
  neo4j-logs:
