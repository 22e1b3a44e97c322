services:
  fitline:
    build: .
    ports:
      - 127.0.0.1:8000:8000
    environment:
      # Safe only while the port is published on loopback. Set a key before opening it further.
      FITLINE_NO_AUTH: "true"
      FITLINE_API_KEY: ${FITLINE_API_KEY:-}
      FITLINE_READ_KEY: ${FITLINE_READ_KEY:-}
    volumes:
      - models:/models
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    stop_grace_period: 1h # For running and queued jobs to finish.
    restart: unless-stopped

volumes:
  models:
