edits: []
tests:
  test/empty-array.js: |
    var assert = require('assert');
    var urljoin = require('../lib/url-join');

    describe('url join with an empty array of parts', function () {
      // "Joining an empty list of parts throws" ... 'Expected `""`.'
      // The list of parts can be passed as one array as well as spread.
      it('should give an empty string', function () {
        assert.strictEqual(urljoin([]), '');
      });
    });
  test/few-parts.js: |
    var assert = require('assert');
    var urljoin = require('../lib/url-join');

    describe('url join with few parts', function () {
      it('should give an empty string for a spread empty list', function () {
        assert.strictEqual(urljoin(...[]), '');
      });

      it('should give an empty string when every part is empty', function () {
        assert.strictEqual(urljoin(''), '');
        assert.strictEqual(urljoin('', ''), '');
        assert.strictEqual(urljoin(['']), '');
      });

      it('should keep the only part of an array', function () {
        assert.strictEqual(urljoin(['http://example.org/a']), 'http://example.org/a');
      });

      it('should fail when the only part is undefined or null', function () {
        assert.throws(() => urljoin(undefined), TypeError);
        assert.throws(() => urljoin(null), TypeError);
      });
    });
