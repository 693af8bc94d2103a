package auth

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"slices"
	"strings"
)

func (c *clientConfig) tls() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	trusted, key, err := c.store(trustStore, "certificates")
	if err != nil {
		return nil, err
	}
	if trusted != nil {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(trusted) {
			return nil, c.fail(key, "it holds no certificate")
		}
	}
	own, key, err := c.store(keyStore, "certificate.chain", "key")
	if err != nil {
		return nil, err
	}
	if own != nil {
		pair, ok := ownCertificate(own)
		if !ok {
			return nil, c.fail(key, "it needs a certificate and its key; a PEM key must not be encrypted")
		}
		config.Certificates = []tls.Certificate{pair}
	}

	// An empty algorithm turns off the check of the host's name, and only that.
	if algorithm, set := c.values.Get("ssl.endpoint.identification.algorithm"); set && strings.TrimSpace(algorithm) == "" {
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error { return verifyChain(state.PeerCertificates, config.RootCAs) }
	}
	return config, nil
}

// verifyChain checks who issued a broker's certificate, and not which host it names.
func verifyChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, cert := range chain[1:] {
		options.Intermediates.AddCert(cert)
	}
	_, err := chain[0].Verify(options)
	return err
}

// ownCertificate pairs a key store's key with its certificate, wherever in the
// store that lies, and puts the issuers after it in order.
func ownCertificate(store []byte) (tls.Certificate, bool) {
	var certs []*x509.Certificate
	for block, rest := pem.Decode(store); block != nil; block, rest = pem.Decode(rest) {
		if cert, err := x509.ParseCertificate(block.Bytes); err == nil {
			certs = append(certs, cert)
		}
	}
	for i, cert := range certs {
		pair, err := tls.X509KeyPair(appendPEM(nil, "CERTIFICATE", cert.Raw), store)
		if err == nil {
			pair.Certificate = chainOf(cert, slices.Delete(certs, i, i+1))
			return pair, true
		}
	}
	return tls.Certificate{}, false
}

func chainOf(cert *x509.Certificate, others []*x509.Certificate) (chain [][]byte) {
	for {
		chain = append(chain, cert.Raw)
		i := slices.IndexFunc(others, func(issuer *x509.Certificate) bool {
			return !issuer.Equal(cert) && bytes.Equal(issuer.RawSubject, cert.RawIssuer)
		})
		if i < 0 {
			return chain
		}
		cert = others[i]
		others = slices.Delete(others, i, i+1)
	}
}
