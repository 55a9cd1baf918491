edits: []
tests:
  test/few-parts.js: |
    var assert = require('assert');
    var urljoin = require('../lib/url-join');

    describe('url join with few parts', function () {
      it('should return an empty string for a spread empty list', function () {
        assert.strictEqual(urljoin(...[]), '');
      });

      it('should return an empty string for empty parts', function () {
        assert.strictEqual(urljoin(''), '');
        assert.strictEqual(urljoin(['']), '');
        assert.strictEqual(urljoin('', ''), '');
      });

      it('should keep a single url that is already normal', function () {
        assert.strictEqual(urljoin('http://example.org/a?b=1'), 'http://example.org/a?b=1');
        assert.strictEqual(urljoin(['/']), '/');
      });

      it('should fail with a single part that is not a string', function () {
        assert.throws(() => urljoin(1), TypeError);
        assert.throws(() => urljoin([null]), TypeError);
      });
    });
  test/single-part-is-normalized.js: |
    var assert = require('assert');
    var urljoin = require('../lib/url-join');

    describe('url join with a single part', function () {
      it('should merge trailing slashes', function () {
        assert.strictEqual(urljoin('http://example.org/a//'), 'http://example.org/a/');
      });

      it('should merge slashes in the protocol', function () {
        assert.strictEqual(urljoin('http:///example.org'), 'http://example.org');
      });

      it('should remove the slash before the query', function () {
        assert.strictEqual(urljoin('http://example.org/a/?b=1'), 'http://example.org/a?b=1');
      });

      it('should merge query params in a one-element array', function () {
        assert.strictEqual(urljoin(['http://example.org/a?b=1?c=2']), 'http://example.org/a?b=1&c=2');
      });
    });
