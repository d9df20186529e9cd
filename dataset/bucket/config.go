// Package bucket places videos in multi-resolution training buckets, as Open-Sora and
// MindSpeed-MM do.
package bucket

import "errors"

// A Config is a set of buckets.
type Config struct{}

// ParseConfig reads a config in JSON or YAML.
func ParseConfig([]byte) (*Config, error) { return nil, errors.ErrUnsupported }
