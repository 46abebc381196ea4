# Any image with Node 20.20 or later, npm and a shell.
ARG BASE_IMAGE=docker.io/library/node:24-alpine
# The build makes no native code. So with this machine's base here, an image for another processor needs no emulation.
ARG BUILD_IMAGE=${BASE_IMAGE}

FROM ${BUILD_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# Type declarations and source maps are most of the Kubernetes client's size.
RUN npm run build \
  && npm prune --omit=dev --ignore-scripts --no-audit --no-fund \
  && find dist node_modules -type f \( -name '*.d.ts' -o -name '*.map' -o -name '*.tsbuildinfo' \) -exec rm {} + \
  && mkdir /image \
  && mv LICENSE package.json dist node_modules /image/ \
  && chmod -R a+rX /image

FROM ${BASE_IMAGE}
LABEL org.opencontainers.image.title=kube-tether org.opencontainers.image.licenses=Apache-2.0
COPY --from=build /image /app
ENV NODE_ENV=production
# A number, so that the kubelet can tell that it is not root. Any other works too: nothing is ever written.
USER 65532:65532
ENTRYPOINT ["node", "/app/dist/cli/main.js"]
CMD ["serve"]
