"""From a finding to somebody who has said that they will see to it."""
