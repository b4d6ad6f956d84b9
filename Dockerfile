FROM python:3.12-slim

COPY requirements.txt /tmp/
RUN pip install --no-cache-dir -r /tmp/requirements.txt
COPY . /tmp/source
RUN pip install --no-cache-dir --no-deps /tmp/source \
    && rm -r /tmp/source \
    && useradd --uid 10001 --create-home judge \
    && install -d -o judge -m 700 /data

USER 10001
WORKDIR /data
VOLUME /data
# Docker's default range may call without a token, as the validator's container does.
ENV EIREL_DATA_DIR=/data \
    EIREL_HOST=0.0.0.0 \
    EIREL_OPEN_NETWORKS="127.0.0.0/8 ::1 172.16.0.0/12" \
    PYTHONUNBUFFERED=1
EXPOSE 8095
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import os, urllib.request as u; u.urlopen('http://127.0.0.1:%s/healthz' % (os.environ.get('EIRETES_JUDGE_PORT') or 8095))"]
CMD ["eiretes-judge-service"]
