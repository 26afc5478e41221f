"""FHIR R4: bulk exports, Bundles and servers."""
