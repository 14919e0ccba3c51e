//! What a JDBC URL asks of TLS, with the meanings that the PostgreSQL and MySQL drivers give it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Mode {
    Off,
    /// Encrypt if the server can.
    Prefer,
    /// Encrypt, whoever the server is.
    Require,
    VerifyIssuer,
    VerifyHost,
}

pub struct Tls {
    pub mode: Mode,
    pub root_certificate: Option<PathBuf>,
}

impl Tls {
    pub fn from_parameters(
        parameters: &BTreeMap<String, String>,
        ssl_true_means: Mode,
    ) -> Result<Self> {
        let known = [
            "ssl",
            "sslmode",
            "sslrootcert",
            "serversslcert",
            "usessl",
            "requiressl",
            "verifyservercertificate",
        ];
        if let Some(key) = parameters.keys().find(|key| {
            ["ssl", "tls", "certificate"]
                .iter()
                .any(|word| key.contains(word))
                && !known.contains(&key.as_str())
        }) {
            refuse!(
                Unsupported,
                "the URL's {key} is not supported, and is too important to ignore. Use sslmode \
                 and sslrootcert"
            );
        }
        let flag = |key: &str| {
            let truth = |value: &String| {
                if value.is_empty() {
                    Some(true)
                } else {
                    crate::value::parse::boolean(value)
                }
            };
            parameters
                .get(key)
                .map(|value| {
                    truth(value).with_context(|| format!("the URL's {key} must be true or false"))
                })
                .transpose()
        };
        let mode = match parameters
            .get("sslmode")
            .map(|mode| mode.to_lowercase().replace('_', "-"))
            .as_deref()
        {
            Some("disable" | "disabled") => Mode::Off,
            Some("allow" | "prefer" | "preferred") => Mode::Prefer,
            Some("require" | "required" | "trust") => Mode::Require,
            Some("verify-ca") => Mode::VerifyIssuer,
            Some("verify-full" | "verify-identity") => Mode::VerifyHost,
            Some(other) => refuse!(
                Invalid,
                "sslmode={other} is unknown. Choose disable, prefer, require, verify-ca or \
                 verify-full"
            ),
            None => {
                let is_wanted = flag("requiressl")?
                    .filter(|required| *required)
                    .or(flag("ssl")?)
                    .or(flag("usessl")?);
                let checks_issuer = flag("verifyservercertificate")? == Some(true);
                match is_wanted {
                    Some(false) => Mode::Off,
                    _ if checks_issuer
                        && (is_wanted.is_none() || ssl_true_means < Mode::VerifyIssuer) =>
                    {
                        Mode::VerifyIssuer
                    }
                    Some(true) => ssl_true_means,
                    None => Mode::Prefer,
                }
            }
        };
        Ok(Self {
            mode,
            root_certificate: parameters
                .get("sslrootcert")
                .or(parameters.get("serversslcert"))
                .map(PathBuf::from),
        })
    }

    pub fn client_config(&self) -> Result<ClientConfig> {
        #[expect(
            deprecated,
            reason = "the provider that rustls prefers needs more than a C compiler to build"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let chain = (self.mode >= Mode::VerifyIssuer).then(|| {
            anyhow::Ok(
                WebPkiServerVerifier::builder_with_provider(self.roots()?.into(), provider.clone())
                    .build()?,
            )
        });
        let verifier = Verifier {
            chain: chain.transpose()?,
            mode: self.mode,
            algorithms: provider.signature_verification_algorithms,
        };
        let builder =
            ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        Ok(builder
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier))
            .with_no_client_auth())
    }

    fn roots(&self) -> Result<RootCertStore> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match &self.root_certificate {
            Some(path) => CertificateDer::pem_file_iter(path)
                .and_then(Iterator::collect)
                .with_context(|| format!("cannot read the certificate {}", path.display()))?,
            None => rustls_native_certs::load_native_certs().certs,
        });
        Ok(roots)
    }
}

/// rustls checks everything or nothing, and the drivers' modes lie between.
#[derive(Debug)]
struct Verifier {
    chain: Option<Arc<WebPkiServerVerifier>>,
    mode: Mode,
    algorithms: WebPkiSupportedAlgorithms,
}

type Checked<T> = Result<T, rustls::Error>;

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer,
        issuers: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Checked<ServerCertVerified> {
        match self
            .chain
            .as_ref()
            .map(|chain| chain.verify_server_cert(leaf, issuers, name, ocsp, now))
        {
            Some(Err(rustls::Error::InvalidCertificate(
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
            ))) if self.mode == Mode::VerifyIssuer => Ok(ServerCertVerified::assertion()),
            checked => checked.unwrap_or(Ok(ServerCertVerified::assertion())),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        verify_tls12_signature(message, leaf, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        verify_tls13_signature(message, leaf, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
