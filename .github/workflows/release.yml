# Builds and attests the packages, and commits their hashes, so whoever pins the action pins its
# binary. The next commit, which is tagged, pins the reusable workflow to that one. Raise the version
# in CMakeLists.txt first.
name: Release
on: workflow_dispatch
permissions: {}
concurrency: release

jobs:
  package:
    strategy:
      matrix:
        machine: [x86_64, aarch64]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
      id-token: write # to sign the attestation
      attestations: write # to store it
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: PATH=$PATH:$CONDA/bin dist/package "$MACHINE"
        env:
          MACHINE: ${{ matrix.machine }}
      - uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-path: build/release/*.tar.gz
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: package-${{ matrix.machine }}
          path: build/release/*.tar.gz

  publish:
    needs: package
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    environment: release
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          path: build/release
          merge-multiple: true
      - env:
          # The job's own token may not change a workflow file.
          GH_TOKEN: ${{ secrets.RELEASE_TOKEN }}
        run: |
          tag=v$(sed -n 's/^project(cuda-ci VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)
          dist/write-manifest "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$tag" build/release/*.tar.gz
          gh auth setup-git
          git config user.name 'github-actions[bot]'
          git config user.email 'github-actions[bot]@users.noreply.github.com'
          git commit -m "Name the packages of $tag" dist/manifest
          workflow=.github/workflows/build-and-verify.yml
          sed -i -E "/uses: actions\//! s|(- uses: )\S+@.*|\1$GITHUB_REPOSITORY@$(git rev-parse HEAD) # $tag|" $workflow
          git commit -m "Release $tag" $workflow
          git tag "$tag"
          git push --atomic origin HEAD "$tag"
          gh release create "$tag" --draft --verify-tag --generate-notes build/release/*.tar.gz
          gh release edit "$tag" --draft=false
