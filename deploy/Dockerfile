FROM python:3.13-slim
RUN --mount=target=/source pip install --no-cache-dir "/source[postgres]" \
    && useradd --create-home dolbom \
    && install -d -m 700 -o dolbom /data /backups /home/dolbom/.cache
USER dolbom
ENV DOLBOM_DATA=/data DOLBOM_HOST=0.0.0.0
EXPOSE 8000
HEALTHCHECK --start-period=1m CMD ["python", "-c", "import urllib.request as it; it.urlopen('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["dolbom"]
CMD ["serve"]
