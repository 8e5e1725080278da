"""A certificate authority that lasts for one run. Its key is never stored, and only private gateways trust it."""

import datetime
import ipaddress
import ssl
import tempfile

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

_PEM = serialization.Encoding.PEM


def _build_name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])


class CertificateAuthority:
    def __init__(self) -> None:
        self._key, self._name = ec.generate_private_key(ec.SECP256R1()), _build_name("clawprof proxy")
        self._contexts: dict[str, ssl.SSLContext] = {}
        signs_only = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
        self.certificate = self._sign(self._name, self._key, x509.BasicConstraints(True, 0), signs_only)

    def _sign(self, name: x509.Name, key: ec.EllipticCurvePrivateKey, *extensions: x509.ExtensionType) -> bytes:
        now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1)
        builder = x509.CertificateBuilder(self._name, name, key.public_key(), x509.random_serial_number())
        builder = builder.not_valid_before(now - day).not_valid_after(now + 90 * day)
        builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
        builder = builder.add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()), False
        )
        for extension in extensions:
            builder = builder.add_extension(extension, not isinstance(extension, x509.SubjectAlternativeName))
        return builder.sign(self._key, hashes.SHA256()).public_bytes(_PEM)

    def issue_context(self, host: str) -> ssl.SSLContext:
        if host not in self._contexts:
            try:
                subject: x509.GeneralName = x509.IPAddress(ipaddress.ip_address(host))
            except ValueError:
                subject = x509.DNSName(host)
            key = ec.generate_private_key(ec.SECP256R1())
            context = self._contexts[host] = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            with tempfile.NamedTemporaryFile() as file:  # ssl reads only from files.
                file.write(self._sign(_build_name("clawprof"), key, x509.SubjectAlternativeName([subject])))
                file.write(key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
                file.flush()
                context.load_cert_chain(file.name)
        return self._contexts[host]
