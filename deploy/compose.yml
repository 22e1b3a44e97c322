name: fitline-cluster

x-fitline: &fitline
  build:
    context: ..
    args:
      EXTRAS: onnx,s3,dask
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  restart: unless-stopped

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: fitline
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?choose a secret for the S3 server}

x-s3-client: &s3-client
  <<: *s3-keys
  AWS_ENDPOINT_URL: http://s3:8333
  AWS_ALLOW_HTTP: "true"

services:
  proxy:
    image: caddy:2.11
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
    depends_on:
      fitline:
        condition: service_healthy
    restart: unless-stopped

  fitline:
    <<: *fitline
    environment:
      <<: *s3-client
      FITLINE_API_KEY: ${FITLINE_API_KEY:?choose a key for the service}
      FITLINE_READ_KEY: ${FITLINE_READ_KEY:-}
      FITLINE_STORE: s3://fitline/models
      FITLINE_DATA_ROOT: s3://fitline/data
      FITLINE_DASK_SCHEDULER: tcp://dask-scheduler:8786
    deploy:
      replicas: 3
    networks: [default, backend]
    depends_on:
      bucket:
        condition: service_completed_successfully
    stop_grace_period: 1h # For running and queued jobs to finish.

  s3:
    image: chrislusf/seaweedfs:4.18
    command: server -s3 -ip=s3 -ip.bind=0.0.0.0 -master.telemetry=false
    environment: *s3-keys
    ports:
      - 127.0.0.1:8333:8333
    volumes:
      - s3:/data
    networks: [backend]
    healthcheck:
      test: wget --quiet --output-document=/dev/null http://127.0.0.1:8333/healthz
      interval: 3s
      start_period: 60s
    restart: unless-stopped

  bucket:
    image: chrislusf/seaweedfs:4.18
    entrypoint: [sh, -c, "echo s3.bucket.create -name fitline | weed shell -master=s3:9333"]
    networks: [backend]
    depends_on:
      s3:
        condition: service_healthy

  # Dask runs any code that it is sent, so none of its ports is published.
  dask-scheduler:
    <<: *fitline
    command: dask scheduler --no-dashboard
    networks: [backend]
    healthcheck:
      disable: true

  dask-worker:
    <<: *fitline
    command: dask worker tcp://dask-scheduler:8786 --nthreads 1 --no-dashboard
    environment: *s3-client
    deploy:
      replicas: 2
    networks: [backend]
    healthcheck:
      disable: true

networks:
  backend:

volumes:
  s3:
